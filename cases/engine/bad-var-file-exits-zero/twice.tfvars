colour = "red"
colour = "blue"
