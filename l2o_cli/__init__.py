"""The ``l2o`` command. Each module imports its machinery only when its command runs."""
