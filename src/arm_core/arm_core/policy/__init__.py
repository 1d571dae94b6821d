"""The policy network, its cloner, and the file `policy.onnx`."""
