"""Starting a project, making a case, and writing down what it does."""
