"""Questions about a plan's dependency graph, and drawings of it."""

from stackbuild.core.plan.package import Plan


def chains_to(plan: Plan, name: str) -> list[list[str]]:
    """The shortest chain of dependencies from each target that needs `name`."""
    import networkx

    paths = networkx.single_target_shortest_path(plan.graph, name)
    return [paths[target] for target in plan.targets if target in paths and target != name]


def as_tree(plan: Plan) -> str:
    lines: list[str] = []
    seen = set()
    pending = [(name, "", "") for name in reversed(plan.targets)]
    while pending:
        name, branch, indent = pending.pop()
        package = plan.packages[name]
        repeated = name in seen and bool(package.depends)
        remark = (
            " (skipped)" if package.gpu_decision.skipped else " (see above)" if repeated else ""
        )
        lines.append(branch + name + remark)
        seen.add(name)
        for at, dependency in enumerate(() if repeated else reversed(package.depends)):
            joint, below = ("|-- ", "|   ") if at else ("`-- ", "    ")
            pending.append((dependency, indent + joint, indent + below))
    return "\n".join(lines)


def as_dot(plan: Plan) -> str:
    lines = [
        f'  "{name}"{" [style=dashed]" if package.gpu_decision.skipped else ""};'
        for name, package in plan.packages.items()
    ]
    lines += [f'  "{name}" -> "{dependency}";' for name, dependency in plan.graph.edges]
    return "\n".join(["digraph stack {", *lines, "}"])


def as_mermaid(plan: Plan) -> str:
    # Package names may hold characters, or be words, that Mermaid does not allow in an id.
    ids = {name: f"p{at}" for at, name in enumerate(plan.packages)}
    lines = [f'  {node}["{name}"]' for name, node in ids.items()]
    lines += [f"  {ids[name]} --> {ids[dependency]}" for name, dependency in plan.graph.edges]
    return "\n".join(["graph TD", *lines])
