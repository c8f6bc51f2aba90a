"""What a trained model needs to run: cameras, files, networks and checkpoints."""
