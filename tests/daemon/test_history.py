import asyncio

from penstream.daemon.history import MAX_MESSAGES, History


def final(text, segment=0):
    return {"kind": "final", "pen": "desk", "segment": segment, "text": text}


def test_text_is_forgotten_without_being_asked_for():
    async def scenario():
        history = History(keep_s=0.01)
        history.add(final("a"))
        history.add(final("b"))
        assert history.since(1) == [final("b") | {"seq": 2}]
        async with asyncio.timeout(30):
            while history.since(0):
                await asyncio.sleep(0.01)
        history.add(final("c"))
        assert history.since(0) == [final("c") | {"seq": 3}]

    asyncio.run(scenario())


def test_a_flood_leaves_only_its_end():
    async def scenario():
        history, last = History(), MAX_MESSAGES + 10
        for segment in range(last):
            history.add(final("a", segment))
        for seq in (0, 10, 11, last - 1, last, 2**64 - 1):
            assert [each["seq"] for each in history.since(seq)] == list(range(max(seq, 10) + 1, last + 1))

    asyncio.run(scenario())
