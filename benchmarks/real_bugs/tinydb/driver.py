"""A table of TinyDB in its default storage, whose process may die in any call."""

from tinydb import Query, TinyDB


class NotesDriver:
    crashes = True

    def __init__(self, folder):
        self.database = TinyDB(folder / "notes.json")
        self.notes = self.database.table("notes")

    @classmethod
    def recover(cls, folder):
        return cls(folder)

    def write(self, title):
        self.notes.upsert({"title": title}, Query().title == title)

    def erase(self, title):
        self.notes.remove(Query().title == title)

    def state(self):
        return {"titles": {note["title"] for note in self.notes}}

    def close(self):
        self.database.close()
