from . import ALL, case, each, layouts, no_derivative

case("stop_gradient", reference="x", x=each(ALL) + layouts(scalar=True), tolerance=0)
no_derivative("its purpose is to have none", "stop_gradient")
