"""What the models of all goals share: ONNX sessions, cards and inputs, and the server that keeps them loaded."""
