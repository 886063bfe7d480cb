"""Write the prompt that drives a ReAct agent, and check one that someone else wrote."""
