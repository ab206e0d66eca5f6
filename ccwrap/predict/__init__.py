"""Choose plans: the model, abstention, the plan cache and the server."""
