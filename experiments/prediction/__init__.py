"""The parts of the predict command."""
