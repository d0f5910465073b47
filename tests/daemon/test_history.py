import asyncio

from penstream.daemon.history import History


def test_text_is_forgotten_without_being_asked_for():
    async def scenario():
        history = History(keep_s=0.01)
        history.add({"text": "a"})
        history.add({"text": "b"})
        assert history.since(1) == [{"text": "b", "seq": 2}]
        async with asyncio.timeout(30):
            while history.since(0):
                await asyncio.sleep(0.01)
        history.add({"text": "c"})
        assert history.since(0) == [{"text": "c", "seq": 3}]

    asyncio.run(scenario())
