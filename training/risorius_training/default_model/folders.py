"""Where the recipe finds its sources, and keeps what it makes of them."""

from dataclasses import dataclass
from pathlib import Path

from risorius.errors import ClientError
from risorius_training.default_model.renders import prepare_studio, render_corpus
from risorius_training.default_model.stills import london_photos


@dataclass(frozen=True)
class Folders:
    ict: Path
    data: Path
    work: Path

    def studio(self, *, held_out: bool) -> Path:
        photos = london_photos(self.data, "neutral", held_out=held_out)
        if not photos:
            raise ClientError(f"{self.data} holds no london/neutral_front/*.jpg")
        return prepare_studio(self.ict, photos, self.work / f"studio-{_split(held_out)}.npz")

    def renders(self, *, held_out: bool, n_people: int, seed: int) -> list[Path]:
        studio, folder = self.studio(held_out=held_out), self.work / _split(held_out)
        return render_corpus(studio, folder, n_people=n_people, seed=seed)


def _split(held_out: bool) -> str:
    return "held-out" if held_out else "train"
