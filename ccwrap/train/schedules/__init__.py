"""Label loops for Hexagon, and train the model that gives them an unroll factor and an II."""
