"""What `keepsake setup` leaves behind."""

from world import World


def test_remove_leaves_nothing_for_the_model(world: World) -> None:
    world.set_up()
    world.keepsake("setup", world.host.name, "--remove")
    context = world.ask("Hello").context
    assert "Hello" in context
    assert "keepsake" not in context.lower()
