"""A controller that calls functions by name. Requires: distwq==1.3.3"""

import distwq


def triangle(n):
    return sum(range(n + 1))


def main(controller):
    for n in range(10):
        controller.submit_call("triangle", (n,), module_name="__main__")
    print(sorted(controller.get_next_result()[1] for _ in range(10)))


distwq.run(fun_name="main" if distwq.is_controller else None, module_name="__main__")
