"""The layouts of other tools' files: ALOHA, D4RL, Minari and robomimic."""
