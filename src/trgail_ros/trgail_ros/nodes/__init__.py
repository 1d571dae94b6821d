"""The learner, evaluation and page nodes."""
