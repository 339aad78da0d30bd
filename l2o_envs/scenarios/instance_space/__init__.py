"""Instance space analysis (Smith-Miles et al., 2014; Smith-Miles and Muñoz, 2023)."""
