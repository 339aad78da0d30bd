"""Instance space analysis as users call it, and its report."""
