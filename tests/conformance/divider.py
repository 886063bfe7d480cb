"""One agent in each framework, as its documentation would have it: python divider.py NAME"""

import sys

QUESTION = "What is 12 divided by 4?"


def divide(a: int, b: int) -> float:
    """Divide a by b."""
    return a / b


def pydantic_ai():
    from pydantic_ai import Agent

    return Agent("openai:any", tools=[divide]).run_sync(QUESTION).output


def openai_agents():
    from agents import Agent, Runner, function_tool

    agent = Agent("divider", model="any", tools=[function_tool(divide)])
    return Runner.run_sync(agent, QUESTION).final_output


def langgraph():
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model="any"), [divide])
    return agent.invoke({"messages": QUESTION})["messages"][-1].text


AGENTS = {"pydantic-ai-slim": pydantic_ai, "openai-agents": openai_agents, "langchain": langgraph}

if __name__ == "__main__":
    print(AGENTS[sys.argv[1]]())
