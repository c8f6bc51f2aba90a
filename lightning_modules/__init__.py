"""One LightningModule per architecture, with losses, metrics and callbacks."""
