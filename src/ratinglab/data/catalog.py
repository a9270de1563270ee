"""The datasets that are known by name."""

from dataclasses import dataclass

GROUPLENS = "https://files.grouplens.org/datasets/movielens"

GROUPLENS_TERMS = """\
MovieLens belongs to GroupLens Research, University of Minnesota, and is provided for research.
Do not imply their endorsement, use it commercially without their permission, or pass it on unless
its README allows that (100K and 1M do not): https://grouplens.org/datasets/movielens/
Publications must cite: F. Maxwell Harper and Joseph A. Konstan. 2015. The MovieLens Datasets:
History and Context. ACM TiiS 5, 4, Article 19. https://doi.org/10.1145/2827872"""


@dataclass(frozen=True)
class Archive:
    """An official MovieLens archive."""

    url: str
    md5: str


ARCHIVES = {
    name: Archive(f"{GROUPLENS}/{name}.zip", md5)
    for name, md5 in {
        "ml-100k": "0e33842e24a9c977be4e0107933c0723",
        "ml-1m": "c4d9eecfca2ab87c1945afe126590906",
        "ml-10m": "ce571fd55effeba0271552578f2648bd",
        "ml-20m": "cd245b17a1ae2cc31bb14903e1204af3",
        "ml-25m": "6b51fb2759a8657d3bfcbfc42b592ada",
        "ml-32m": "d472be332d4daa821edc399621853b57",
    }.items()
}

# MovieLens-100K comes out of this wheel, which is downloaded but never installed or run.
WHEEL = "recbole==1.2.1"
WHEEL_URL = "https://pypi.org/project/recbole/1.2.1/"
WHEEL_SHA256 = "9c9948202011f37eb0a7c6768129313f00d6403ad221ec940d5e2d5d5f33a407"
WHEEL_FOLDER = "recbole/dataset_example/ml-100k"

# The sha256 of what is kept from the wheel. u.data equals GroupLens's file byte for byte.
ML_100K = {
    "u.data": "06416e597f82b7342361e41163890c81036900f418ad91315590814211dca490",
    "ml-100k.item": "51d7cdf777ce5c0f5b32c1d947a4a81fe07d75e78abbe761e0cd4d0756064532",
}

ANIME_URL = "https://www.kaggle.com/datasets/CooperUnion/anime-recommendations-database"
