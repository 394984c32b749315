"""From a summary to a result: a folder for each family of methods, and one result class for each method."""
