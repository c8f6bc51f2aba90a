"""What happens around the steps: scoring, logging, saving and stopping."""
