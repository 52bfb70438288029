import sys

from jitcdde import jitcdde, t, y

tol = float(sys.argv[1])
dde = jitcdde(
    [0.2 * y(0, t - 17) / (1 + y(0, t - 17) ** 10) - 0.1 * y(0)], delays=[17], verbose=False
)
dde.compile_C(simplify=False)
dde.constant_past([1.2])
dde.set_integration_parameters(atol=tol, rtol=tol)
dde.adjust_diff(1e-7)
print("t,x")
for time in range(10, 501, 10):
    print(time, dde.integrate(time)[0], sep=",")
