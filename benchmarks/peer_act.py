"""LeRobot's ACT on our export of the demos, tested in our simulator. It prints one line of JSON.

It runs in LeRobot's environment, which also needs mujoco, onnxruntime, pydantic and h5py, and our
`src/*` on PYTHONPATH. `camera_results.py FOLDER --parts export` writes the exports.
"""

import argparse
import json
import time
from statistics import median

import torch
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.policies.act.modeling_act import ACTPolicy, ACTTemporalEnsembler
from lerobot.policies.act.processor_act import make_act_pre_post_processors
from safetensors.torch import load_file

from arm_core.policy.augmentation import shift
from arm_sim_bridge.setups.setup import resolve_arm
from trgail_ros.training.evaluating.simulated_episodes import evaluate_in_simulation

CAMERAS = {name: f"observation.images.{name}" for name in ("front", "wrist")}
STATE = "observation.state"
STATE_FIELDS = ("joint_position", "joint_velocity", "gripper", "hand")
SMALL = {"dim_model": 256, "dim_feedforward": 1024, "n_encoder_layers": 2, "use_vae": False}
SIZES = {"default": {}, "small": SMALL}
GRADIENT_NORM = 10.0  # LeRobot's default
WARM_UP = 100  # updates
ENSEMBLE = 0  # in place of a number of steps to run: ACT's temporal ensembling
ENSEMBLE_COEFFICIENT = 0.01
TIMED_CALLS = 20


class Act:
    def __init__(self, args):
        self.args = args
        dataset = LeRobotDataset("trgail/export", root=args.export)
        frames = [dataset[row] for row in range(args.frames or len(dataset))]
        keys = (*CAMERAS.values(), STATE, "action", "episode_index")
        self.data = {key: torch.stack([f[key] for f in frames]).to(args.device) for key in keys}

        def feature(kind, key):
            return PolicyFeature(kind, tuple(self.data[key].shape[1:]))

        inputs = {key: feature(FeatureType.VISUAL, key) for key in CAMERAS.values()}
        config = ACTConfig(
            input_features=inputs | {STATE: feature(FeatureType.STATE, STATE)},
            output_features={"action": feature(FeatureType.ACTION, "action")},
            device=args.device,
            chunk_size=args.chunk,
            n_action_steps=1,
            pretrained_backbone_weights=None,
            optimizer_lr=args.rate,
            optimizer_lr_backbone=args.backbone_rate or args.rate,
            **SIZES[args.size],
        )
        self.policy = ACTPolicy(config).to(args.device)
        missing, _ = self.policy.model.backbone.load_state_dict(load_file(args.resnet), False)
        assert not missing, missing
        imagenet = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
        statistics = {name: torch.tensor(rgb).view(3, 1, 1) for name, rgb in imagenet.items()}
        statistics = dataset.meta.stats | dict.fromkeys(CAMERAS.values(), statistics)
        self.before, self.after = make_act_pre_post_processors(config, statistics)
        self.generator = torch.Generator(args.device).manual_seed(args.seed)

    def draw_batch(self):
        """What LeRobot's loader gives, from frames that it has decoded once."""
        episodes = self.data["episode_index"]
        device = episodes.device
        shape = (self.args.batch,)
        rows = torch.randint(len(episodes), shape, generator=self.generator, device=device)
        ahead = rows[:, None] + torch.arange(self.args.chunk, device=device)
        last_rows = torch.searchsorted(episodes, episodes[rows], right=True)[:, None] - 1
        batch = {key: self.data[key][rows] for key in (*CAMERAS.values(), STATE)}
        for key in CAMERAS.values():
            pixels = batch[key].permute(0, 2, 3, 1).contiguous()
            batch[key] = shift(pixels, self.generator).permute(0, 3, 1, 2)
        batch["action"] = self.data["action"][ahead.minimum(last_rows)]
        return self.before(batch) | {"action_is_pad": ahead > last_rows}

    def train(self):
        """Returns the median seconds of an update. The shifts and the decay are extra help."""
        updates = self.args.updates
        optimiser = torch.optim.AdamW(
            self.policy.get_optim_params(), self.args.rate, weight_decay=1e-4, fused=True
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda update: min((update + 1) / WARM_UP, 1) * (1 - update / updates)
        )
        self.policy.train()
        seconds = []
        for _ in range(updates):
            started = time.process_time()
            loss, _ = self.policy(self.draw_batch())
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.policy.parameters(), GRADIENT_NORM)
            optimiser.step()
            schedule.step()
            seconds.append(time.process_time() - started)
        return median(seconds)

    def success(self, steps_to_run, pace):
        config = self.policy.config
        config.n_action_steps = steps_to_run or 1
        config.temporal_ensemble_coeff = ENSEMBLE_COEFFICIENT if steps_to_run == ENSEMBLE else None
        self.policy.temporal_ensembler = ACTTemporalEnsembler(ENSEMBLE_COEFFICIENT, self.args.chunk)
        setup = resolve_arm(self.args.task).with_cameras(list(CAMERAS))

        def start_episode():
            self.policy.reset()
            steps = 0
            batch = {}

            def act(observations, images):
                nonlocal steps, batch
                if steps % config.n_action_steps == 0:  # Else ACT takes the action from its queue.
                    fields = setup.layout.split(torch.tensor(observations))
                    batch = {STATE: torch.cat([fields[name] for name in STATE_FIELDS], dim=1)}
                    for name, key in CAMERAS.items():
                        batch[key] = torch.tensor(images()[name]).permute(0, 3, 1, 2) / 255
                    batch = self.before(batch)
                steps += 1
                actions = self.after(self.policy.select_action(batch)).numpy()
                actions[:, : len(setup.layout.joints)] *= pace
                return actions

            return act

        found = evaluate_in_simulation(setup, start_episode, self.args.episodes, self.args.seed, 1)
        return found.success_rate

    def seconds_to_act(self):
        """For one arm, in a step in which it looks. Its processors are not counted."""
        batch = self.before({key: self.data[key][:1] for key in (*CAMERAS.values(), STATE)})
        seconds = []
        for _ in range(TIMED_CALLS):
            started = time.process_time()
            self.policy.predict_action_chunk(batch)
            seconds.append(time.process_time() - started)
        return median(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export")
    parser.add_argument("--task", required=True)
    parser.add_argument("--resnet", required=True, help="ResNet-18's ImageNet safetensors")
    parser.add_argument("--size", choices=SIZES, default="small")
    parser.add_argument("--updates", type=int, default=10_000)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--chunk", type=int, default=10)
    parser.add_argument("--rate", type=float, default=1e-4)
    parser.add_argument("--backbone-rate", type=float)
    parser.add_argument("--run", type=int, nargs="*", default=[ENSEMBLE, 2, 5])
    parser.add_argument("--pace", type=float, nargs="+", default=[1, 0.7], help="as in our bc")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--frames", type=int, help="use only so many, to time it")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()

    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    act = Act(args)
    found = {"update_ms": round(1e3 * act.train(), 1)}
    found["act_ms"] = round(1e3 * act.seconds_to_act(), 2)
    found["success"] = {
        f"run {steps or 'ensemble'}, pace {pace}": act.success(steps, pace)
        for steps in args.run
        for pace in args.pace
    }
    shown = ("task", "seed", "size", "updates", "batch", "chunk", "rate", "backbone_rate", "device")
    print(json.dumps({name: getattr(args, name) for name in shown} | found))


if __name__ == "__main__":
    main()
