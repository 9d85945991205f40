"""The agent can use its memory when nobody is there to give permission."""

from world import NOTE, QUESTION, World


def test_memory_retrieve_works_unasked(world: World) -> None:
    world.set_up()
    assert NOTE in world.ask("Go", world.host.memory("memory_retrieve", task=QUESTION)).context


def test_memory_remember_works_unasked(world: World) -> None:
    world.set_up()
    world.ask("Go", world.host.memory("memory_remember", content="Releases are cut on Thursdays"))
    assert "Thursdays" in world.keepsake("retrieve", "When are releases cut?")
