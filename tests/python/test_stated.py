import jetspan
import numpy as np
import pytest

ROD = {
    "unknowns": ["u"],
    "equations": ["-k*laplace(u) = q"],
    "conditions": ["u = 0 on boundary"],
    "define": {"k": 1, "q": 8},
    "domain": {"x": [0, 1]},
    "outputs": {"peak": "maximum(u)"},
}


def test_an_output_has_its_place():
    peak = jetspan.solve(ROD).outputs["peak"]
    assert peak.value == pytest.approx(1)
    assert peak.place["x"] == pytest.approx(0.5, abs=1e-3)


def test_a_sweep_is_a_dict_of_arrays():
    table = jetspan.sweep(ROD, {"k": np.array([1, 2]), "q": [8, 16]})
    assert list(table["status"]) == ["converged"] * 4
    assert table["peak"] == pytest.approx([1, 2, 0.5, 1])


def test_a_function_and_a_table_serve_as_sources():
    wave = jetspan.solve(ROD | {"define": {"k": 1, "q": lambda x: np.pi**2 * np.sin(np.pi * x)}})
    assert wave.outputs["peak"].value == pytest.approx(1)
    rows = np.array([[0, 0], [0.5, 24], [1, 0]])
    tent = jetspan.solve(ROD | {"define": {"k": 1, "q": "f(x)"}, "tables": {"f": {"rows": rows}}})
    assert tent.outputs["peak"].value == pytest.approx(2)


def test_what_a_function_raises_comes_through():
    with pytest.raises(ZeroDivisionError):
        jetspan.solve(ROD | {"define": {"k": 1, "q": lambda x: x + 1 / 0}})
    with pytest.raises(jetspan.InputError, match="coordinates are x"):
        jetspan.solve(ROD | {"define": {"k": 1, "q": lambda r: r}})
    armed = []
    solution = jetspan.solve(ROD | {"define": {"k": 1, "q": lambda x: x + 1 / (1 - len(armed))}})
    armed.append(True)
    with pytest.raises(ZeroDivisionError):
        solution.eval("q", x=0.5)


def test_the_indices_of_a_matrix_come_first(plate):
    hessian = plate.eval("grad(grad(u))", x=[0.5, 0.6, 0.7], y=0)
    assert hessian.shape == (2, 2, 3)
    assert hessian[0, 1] == pytest.approx(np.exp([0.5, 0.6, 0.7]), rel=1e-4)
    assert "|grad(u)| at y = 0.5" in plate.svg("grad(u)", at={"y": 0.5})


def test_an_infinite_range_and_a_complex_near():
    modes = jetspan.solve(
        {
            "unknowns": ["u"],
            "complex": True,
            "equations": ["-u_xx + i*x^2*u = E*u"],
            "conditions": ["u = 0 at infinity"],
            "domain": {"x": [-np.inf, np.inf]},
            "eigen": {"value": "E", "near": 2 + 2j},
        }
    )
    assert modes.eigenvalues + 1j * modes.eigenvalues_im == pytest.approx([3 * np.sqrt(1j)], rel=1e-5)
