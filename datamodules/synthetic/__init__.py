"""The generator of 3D heads with exact depth."""
