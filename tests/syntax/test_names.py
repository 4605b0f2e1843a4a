from support import module, write
from tlaconform.syntax.modules import Search, load_spec
from tlaconform.syntax.names import (
    Declared,
    Definition,
    Substituted,
    definitions,
    dependencies,
    free_names,
    root_scope,
)


def scope_of(folder, **bodies):
    write(folder, {f"{name}.tla": module(name, body) for name, body in bodies.items()})
    return root_scope(load_spec(folder / "A.tla", Search(), strict=False))


def needs(scope, name, *in_effect):
    found = dependencies([scope.lookup(name)], *in_effect)[1:]
    return {f"{each.module.name}.{each.name}" for each in found if isinstance(each, Definition)}


def test_local_names_are_not_passed_on(tmp_path):
    scope = scope_of(
        tmp_path,
        A="EXTENDS B\nOwn == Open\nLOCAL Mine == 1",
        B="VARIABLE v\nLOCAL INSTANCE C\nLOCAL Hidden == Deep\nOpen == Hidden",
        C="Deep == 1",
    )
    assert [each.name for each in definitions(scope)] == ["Open", "Own"]
    assert scope.lookup("Hidden") is scope.lookup("Deep") is None
    assert isinstance(scope.lookup("v"), Declared)
    assert needs(scope, "Own") == {"B.Open", "B.Hidden", "C.Deep"}


def test_an_instance_sees_its_substitutions(tmp_path):
    scope = scope_of(
        tmp_path,
        A="Big == 9\nM == 1\nI == INSTANCE B WITH N <- Big\nOne == I!UsesN\nTwo == I!UsesM",
        B="CONSTANTS N, M\nUsesN == N\nUsesM == M",
    )
    assert needs(scope, "One") == {"B.UsesN", "A.Big"}
    assert needs(scope, "Two") == {"B.UsesM", "A.M"}, "a substitution that is left out is by name"
    reference = scope.resolve(scope.lookup("One").unit.body)
    assert [part.name for part in reference.parts] == ["I", "UsesN"]
    assert isinstance(reference.binding.scope.lookup("N"), Substituted)


def test_instances_in_a_let_nested_modules_and_selectors(tmp_path):
    inner = module("Inner", "Within == Base")
    scope = scope_of(
        tmp_path,
        A=f"Base == 1 /\\ 2\n{inner}N == INSTANCE Inner\nNested == N!Within\n"
        "Let == LET I == INSTANCE B IN I!Used\nPart == Base!1",
        B="Used == 1\nUnused == 2",
    )
    assert needs(scope, "Nested") == {"A.Within", "A.Base"}
    assert needs(scope, "Let") == {"B.Used"}
    assert needs(scope, "Part") == {"A.Base"}


def test_a_bound_name_is_not_a_later_definition(tmp_path):
    scope = scope_of(
        tmp_path, A="Op(p) == \\E q \\in S : LET r == p IN F(q, r)\np == 1\nq == 2\nr == 3"
    )
    assert free_names(scope.lookup("Op").unit) == {"S", "F"}
    assert needs(scope, "Op") == set()


def test_dependencies_follow_what_is_put_in_a_definitions_place(tmp_path):
    scope = scope_of(tmp_path, A="Old == 1\nBase == 2\nNew == Base\nTop == Old")
    replaced = {scope.lookup("Old"): scope.lookup("New")}
    assert needs(scope, "Top", lambda each: replaced.get(each, each)) == {"A.New", "A.Base"}


def test_a_cycle_of_modules_ends(tmp_path):
    scope = scope_of(tmp_path, A="I == INSTANCE B\nTop == I!Op", B="INSTANCE A\nOp == 1")
    assert needs(scope, "Top") == {"B.Op"}
