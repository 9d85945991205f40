"""A support agent with a space for each customer and a handbook for all. It ends by erasing one customer.

Run it as `python support_agent.py [FOLDER]`. Without a folder, its store is temporary.
"""

import sys
import tempfile

import keepsake

HANDBOOK = {
    "refunds": "A refund for a damaged order is paid within five working days.",
    "delivery": "A delivery address can be changed until the parcel is sent.",
}


class SupportAgent:
    def __init__(self, client: keepsake.Client) -> None:
        self.client = client
        self.handbook = client.ensure_space("handbook")["id"]
        for key, rule in HANDBOOK.items():
            client.remember(self.handbook, rule, key=key)

    def space_of(self, customer: str) -> str:
        return self.client.ensure_space(f"customer:{customer}")["id"]

    def answer(self, customer: str, ticket: str, message: str) -> list[str]:
        """Keeps the message, and returns the evidence that a model would write its reply from."""
        space = self.space_of(customer)
        found = self.client.retrieve_across(
            [space, self.handbook], {"task": message, "selection": "relevance", "max_bytes": 4096}
        )
        self.client.capture(space, message, session_id=ticket, author=customer)
        return [item["content"] if item["kind"] == "record" else item["text"] for item in found["evidence"]]

    def erase(self, customer: str) -> None:
        space = self.client.ensure_space(f"customer:{customer}")
        # With the generation, this fails if anything was written after we looked.
        self.client.forget(space["id"], all=True, expected_generation=space["generation"])


def main(folder: str) -> None:
    with keepsake.local(folder) as client:
        agent = SupportAgent(client)
        agent.answer("1041", "ticket-1", "My teapot arrived damaged, with a cracked lid.")
        agent.answer("2077", "ticket-2", "Please leave my parcel at the bakery next door.")

    # A later run knows only what the store does.
    with keepsake.local(folder) as client:
        agent = SupportAgent(client)
        for customer, ticket, question in [
            ("1041", "ticket-3", "When is the refund for my teapot paid?"),
            ("2077", "ticket-4", "Where will you leave my parcel?"),
        ]:
            print(f"Customer {customer}: {question}")
            for text in agent.answer(customer, ticket, question):
                print(f"  - {text}")

        erased = agent.space_of("1041")
        agent.erase("1041")
        try:
            client.retrieve(erased, "teapot")
        except keepsake.NotFoundError as error:
            print(f"Customer 1041 is erased: {error.code}")
        else:
            sys.exit("Customer 1041 can still be read.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as temporary:
            main(temporary)
