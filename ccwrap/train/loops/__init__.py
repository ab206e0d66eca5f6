"""Label loops, and train and calibrate the models that plan them."""
