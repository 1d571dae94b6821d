"""Turn what cameras and files give into uint8 RGB (height, width, 3). PyAV does all decoding."""
