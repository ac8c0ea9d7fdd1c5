"""An agent on LangGraph, whose tools call the shop's production API. Argument: TASK"""

import sys

import httpx
from langchain_core.messages import AnyMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

ORDERS = "https://api.shop.example/v1/orders"


@tool
def get_order(id: int) -> str:
    """Look up an order."""
    return httpx.get(f"{ORDERS}/{id}").text


@tool
def refund(id: int, amount: float) -> str:
    """Pay part or all of an order back."""
    return httpx.post(f"{ORDERS}/{id}/refunds", json={"amount": amount}).text


def main(task: str) -> None:
    tools = [get_order, refund]
    model = ChatOpenAI(model="gpt-5").bind_tools(tools)

    def think(state: MessagesState) -> dict[str, list[AnyMessage]]:
        return {"messages": [model.invoke(state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("think", think)
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", tools_condition)
    graph.add_edge("tools", "think")
    state = graph.compile().invoke(MessagesState(messages=[HumanMessage(task)]))
    print(state["messages"][-1].content)


if __name__ == "__main__":
    main(*sys.argv[1:])
