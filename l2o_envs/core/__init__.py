"""What all problems and environments share."""
