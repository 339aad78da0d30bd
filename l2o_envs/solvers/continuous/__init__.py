"""Population methods for continuous functions, and the test functions that they run on."""
