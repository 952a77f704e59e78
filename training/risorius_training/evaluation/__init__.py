"""Person-independent evaluation, its report, and the ablations of Nicolle 2016."""
