"""From a saved task to one ONNX file or to plain C. Nothing here imports torch."""
