"""Our own dataset file: robomimic's HDF5 layout, with our `Layout` and an index added.

data                  attributes: trgail_format_version, layout, env_args, source, total
data/demo_N           attributes: num_samples, has_final_observation, and where they apply
                      name, outcome, teleoperated and cautions
data/demo_N/...       actions, dones, obs/FIELD, next_obs/FIELD, and where they are known
                      success, rewards and intervened. Images have no next_obs
trgail_index          see `index`
"""

import numpy as np

FORMAT_VERSION = 2
VERSION_ATTRIBUTE = "trgail_format_version"
CHUNK_ROWS = 8192  # of an array, in one chunk with its own checksum. The index relies on it.

# The arrays with one value a step that an episode may have, by their names in it and in the file.
OPTIONAL_COLUMNS: dict[str, np.dtype[np.generic]] = {
    "success": np.dtype(bool),
    "rewards": np.dtype(np.float32),
    "intervened": np.dtype(bool),
}
