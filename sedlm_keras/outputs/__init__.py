"""What every command does with its outputs: the guard, manifests, staging and edit detection."""
