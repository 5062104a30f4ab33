from xml.etree import ElementTree

import jetspan
import meshio
import numpy as np
import pytest

SVG = "{http://www.w3.org/2000/svg}"


def texts(solution):
    return [element.text for element in ElementTree.fromstring(solution._repr_svg_()).iter(f"{SVG}text")]


def heat(domain, **more):
    return jetspan.solve(
        {
            "unknowns": ["u"],
            "equations": ["u_t = laplace(u) + 2"],
            "conditions": ["u = x + 2*t on boundary", "u = x at t = 0"],
            "domain": domain | {"t": [0, 2]},
            **more,
        },
        tolerance=1e-4,
    )


def test_a_map_has_its_title_outline_and_panels(plate):
    assert {"Plate <1> & hole", "u", "x", "y", "estimated relative error"} <= set(texts(plate))
    outline = ElementTree.fromstring(plate.svg()).find(f".//{SVG}clipPath/{SVG}path")
    assert outline.get("d").count("z") == 2


def test_curves_name_their_modes_and_parts(modes, wave):
    assert {"E = 1", "E = 4", "E = 9"} <= set(texts(modes))
    assert {"p_re", "p_im", "p_abs"} <= set(texts(wave))


def test_training_adds_its_loss(decay_problem):
    assert "training loss" in texts(jetspan.solve(decay_problem, method="pinn", adam_steps=20, lbfgs_steps=0))


def test_vtk_follows_the_shape(plate, tmp_path):
    plate.save_vtk(tmp_path / "plate.vtu")
    mesh = meshio.read(tmp_path / "plate.vtu")
    x, y, _ = mesh.points.T
    np.testing.assert_allclose(mesh.point_data["u"], np.exp(x) * np.sin(y), atol=1e-7)
    area = sum(
        np.sum(x[cells.data] * np.roll(y[cells.data], -1, 1) - y[cells.data] * np.roll(x[cells.data], -1, 1))
        / 2
        for cells in mesh.cells
    )
    assert area == pytest.approx(4 - np.pi / 16, rel=1e-4)
    assert mesh.point_data["patch number"].min() == 0


def test_vtk_of_modes(modes, tmp_path):
    modes.save_vtk(tmp_path / "modes.vtu")
    mesh = meshio.read(tmp_path / "modes.vtu")
    exact = np.sqrt(2 / np.pi) * np.sin(3 * mesh.points[:, 0])
    np.testing.assert_allclose(abs(mesh.point_data["u_3"]), abs(exact), atol=1e-4)


@pytest.mark.parametrize("in_plane", [False, True])
def test_time_gives_a_series(tmp_path, in_plane):
    disk = {"disk": {"type": "disk", "center": [0, 0], "radius": 1}}
    solution = heat({"shape": "disk"}, shapes=disk) if in_plane else heat({"x": [0, 1]})
    assert ("u at t = 2" if in_plane else "t = 2") in texts(solution)
    solution.save_vtk(tmp_path / "heat & more.vtu")
    with pytest.raises(jetspan.InputError, match=r"writes a \.vtu file"):
        solution.save_vtk(tmp_path / "heat & more.pvd")
    steps = list(ElementTree.parse(tmp_path / "heat & more.pvd").iter("DataSet"))
    assert [float(step.get("timestep")) for step in steps] == pytest.approx(np.linspace(0, 2, 21))
    for step in steps[::10]:
        mesh = meshio.read(tmp_path / step.get("file"))
        np.testing.assert_allclose(
            mesh.point_data["u"], mesh.points[:, 0] + 2 * float(step.get("timestep")), atol=1e-2
        )
    whole = meshio.read(tmp_path / "heat & more.vtu")
    times = 2 if in_plane else whole.points[:, 1]
    np.testing.assert_allclose(whole.point_data["u"], whole.points[:, 0] + 2 * times, atol=1e-2)


def test_a_solid_gives_slices_and_volume_cells(tmp_path):
    problem = {
        "unknowns": ["u"],
        "equations": ["laplace(u) = 0"],
        "conditions": ["u = x*y + z on boundary"],
        "domain": {"shape": "ball"},
        "shapes": {"ball": {"type": "ball", "center": [0, 0, 0], "radius": 1}},
    }
    solution = jetspan.solve(problem, tolerance=1e-4)
    assert {"u at x = 0", "u at y = 0", "u at z = 0"} <= set(texts(solution))
    solution.save_vtk(tmp_path / "ball.vtu")
    mesh = meshio.read(tmp_path / "ball.vtu")
    x, y, z = mesh.points.T
    assert set(mesh.cells_dict) == {"tetra", "hexahedron"}
    np.testing.assert_allclose(mesh.point_data["u"], x * y + z, atol=1e-2)


def test_check_reads_a_drawing_and_draws_its_conditions(tmp_path):
    (tmp_path / "part.svg").write_text(
        '<svg><rect width="4" height="2"/><circle id="pin" cx="1" cy="1" r=".5"/></svg>'
    )
    problem = {
        "unknowns": ["u"],
        "equations": ["laplace(u) = 0"],
        "conditions": ["u = 1 on part.pin where x < 1", "u_n + u = 0 elsewhere"],
        "domain": {"shape": "part"},
        "shapes": {"part": {"type": "drawing", "file": tmp_path / "part.svg", "rotate": 90}},
    }
    assert "size 2 by 4, area 7.2146" in jetspan.check(problem, plot=tmp_path / "conditions.svg")
    labels = [element.text for element in ElementTree.parse(tmp_path / "conditions.svg").iter(f"{SVG}text")]
    assert problem["conditions"][0] in labels
