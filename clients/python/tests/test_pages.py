def test_a_page_by_cursor_leads_to_the_rest(client, space):
    ids = {client.remember(space, f"Note {number}")["id"] for number in range(5)}
    first = client.query(space, limit=2)
    assert (len(first.data), first.has_more) == (2, True)
    assert sorted(record["id"] for record in first) == sorted(ids)
    assert sorted(entry["id"] for entry in client.list(space, limit=2)) == sorted(ids)

    second = first.next_page()
    assert second.data == client.query(space, limit=2, cursor=first.reply["next_cursor"]).data
    last = second.next_page()
    assert (len(last.data), last.has_more, last.next_page()) == (1, False, None)


def test_a_page_by_offset_goes_on_from_where_it_began(client, space):
    for number in range(6):
        client.remember(space, f"Note {number}")
    everything = client.graph_query(space).data
    page = client.graph_query(space, offset=1, limit=2)
    assert page.reply["total"] == len(everything) == 6
    assert list(page) == everything[1:]


def test_an_empty_page_is_false(client, space):
    for page in [client.list(space), client.sessions(space), client.graph_edges(space), client.review(space)]:
        assert not page
        assert list(page) == []
