"""How good are these predictions, class by class or residual by residual?"""
