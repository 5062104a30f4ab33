"""Writes the gallery's parts, angle.stl and spanner.dxf, beside this script. Lengths are in millimetres."""

import math
import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

Point = tuple[float, float]
Vertex = tuple[float, float, float]
Facet = tuple[Vertex, Vertex, Vertex]

LEG, THICKNESS, INNER_RADIUS, HOLE = 40.0, 6.0, 6.0, 8.0


def zipped(inner: Sequence[Point], outer: Sequence[Point]) -> Iterator[tuple[Point, Point, Point]]:
    """The triangles between two loops that start at the same angle."""
    i = j = 0
    while i < len(inner) or j < len(outer):
        a, b = inner[i % len(inner)], outer[j % len(outer)]
        if j == len(outer) or (i < len(inner) and (i + 0.5) / len(inner) < (j + 0.5) / len(outer)):
            i += 1
            yield a, b, inner[i % len(inner)]
        else:
            j += 1
            yield a, b, outer[j % len(outer)]


def angle_bracket(segments: int, cells: int = 1) -> list[Facet]:
    """A bent sheet with a hole in each leg, with `segments` facets along a quarter circle.

    Its flat faces have `cells` along a side. With one they are fans of slivers, as a CAD program writes them.
    """
    across = [LEG * k / cells for k in range(cells + 1)]
    square = [(s, 0.0) for s in across[:-1]] + [(LEG, y) for y in across[:-1]]
    square += [(s, LEG) for s in across[:0:-1]] + [(0.0, y) for y in across[:0:-1]]

    def circle(count: int, radius: float) -> list[Point]:
        angles = (2 * math.pi * (k / count - 0.375) for k in range(count))
        return [(LEG / 2 + radius * math.cos(a), LEG / 2 + radius * math.sin(a)) for a in angles]

    rings = max(1, cells // 3)
    loops = [circle(4 * segments, HOLE + (LEG / 2 - HOLE) * k / rings) for k in range(rings)] + [square]
    leg = [triangle for inner, outer in pairwise(loops) for triangle in zipped(inner, outer)]
    # The flat sheet runs along s: one leg up to LEG, the bend up to 2 LEG, and the other leg.
    sheet = [tuple((s + start, y) for s, y in triangle) for start in (0, 2 * LEG) for triangle in leg]
    for s, t in pairwise(LEG + LEG * k / segments for k in range(segments + 1)):
        for y, z in pairwise(across):
            sheet += [((s, y), (t, y), (t, z)), ((s, y), (t, z), (s, z))]

    def bent(point: Point, depth: float) -> Vertex:
        s, y = point
        middle, radius = INNER_RADIUS + THICKNESS, INNER_RADIUS + depth
        turn = math.pi / 2 * min(max(s / LEG - 1, 0), 1)
        x, z = middle - radius * math.cos(turn), middle - radius * math.sin(turn)
        return round(x + max(s - 2 * LEG, 0), 12), y, round(z + max(LEG - s, 0), 12)

    sides = {(triangle[k], triangle[(k + 1) % 3]) for triangle in sheet for k in range(3)}
    facets = [(bent(a, 0), bent(b, 0), bent(c, 0)) for a, b, c in sheet]
    facets += [(bent(c, THICKNESS), bent(b, THICKNESS), bent(a, THICKNESS)) for a, b, c in sheet]
    for a, b in sorted(side for side in sides if side[::-1] not in sides):
        facets.append((bent(b, 0), bent(a, 0), bent(a, THICKNESS)))
        facets.append((bent(b, 0), bent(a, THICKNESS), bent(b, THICKNESS)))
    return facets


def stl(facets: Sequence[Facet]) -> bytes:
    records = (struct.pack("<12fH", 0, 0, 0, *a, *b, *c, 0) for a, b, c in facets)
    return struct.pack("<80sI", b"angle bracket, mm", len(facets)) + b"".join(records)


def dxf(entities: Sequence[Sequence[tuple[int, object]]]) -> str:
    pairs: list[tuple[int, object]] = [
        (0, "SECTION"),
        (2, "HEADER"),
        (9, "$INSUNITS"),
        (70, 4),
        (0, "ENDSEC"),
    ]
    pairs += [(0, "SECTION"), (2, "ENTITIES"), *(pair for entity in entities for pair in entity)]
    return "".join(f"{code}\n{value}\n" for code, value in [*pairs, (0, "ENDSEC"), (0, "EOF")])


def polyline(layer: str, corners: Sequence[Point]) -> list[tuple[int, object]]:
    places = (pair for x, y in corners for pair in ((10, x), (20, y)))
    return [(0, "LWPOLYLINE"), (8, layer), (90, len(corners)), (70, 1), *places]


def spanner() -> str:
    """A ring spanner: a head round a hexagon, two necks, and a handle with a round end and a hole."""

    def arc(
        layer: str, x: float, y: float, radius: float, start: float, end: float
    ) -> list[tuple[int, object]]:
        return [(0, "ARC"), (8, layer), (10, x), (20, y), (40, radius), (50, start), (51, end)]

    head, half, neck, length = 16.0, 7.0, 30.0, 120.0
    waist = math.sqrt((head + neck) ** 2 - (half + neck) ** 2)
    touch = math.degrees(math.atan2(half + neck, waist))
    entities = [
        arc("rim", 0, 0, head, touch, 360 - touch),
        arc("neck", waist, half + neck, neck, 180 + touch, 270),
        arc("neck", waist, -half - neck, neck, 90, 180 - touch),
        arc("rim", length, 0, half, 270, 90),
        [(0, "CIRCLE"), (8, "eye"), (10, length), (20, 0), (40, 3)],
        polyline("nut", [(10 * math.cos(k * math.pi / 3), 10 * math.sin(k * math.pi / 3)) for k in range(6)]),
        [(0, "TEXT"), (8, "notes"), (10, 60), (20, -2), (40, 4), (1, "17 mm")],
    ]
    entities += [
        [(0, "LINE"), (8, "rim"), (10, waist), (20, y), (11, length), (21, y)] for y in (-half, half)
    ]
    return dxf(entities)


if __name__ == "__main__":
    (Path(__file__).parent / "angle.stl").write_bytes(stl(angle_bracket(12)))
    (Path(__file__).parent / "spanner.dxf").write_text(spanner(), encoding="ascii")
