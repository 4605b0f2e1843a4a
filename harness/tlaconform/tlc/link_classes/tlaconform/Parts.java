package tlaconform;

import java.util.*;
import tla2sany.semantic.*;
import tla2sany.st.Location;
import tlc2.tool.*;
import tlc2.tool.coverage.CostModel;
import tlc2.tool.impl.Tool;
import tlc2.util.Context;
import tlc2.util.IdThread;
import tlc2.value.impl.LazyValue;
import tlc2.value.impl.Value;

/**
 * Shows Python the parts of a formula, and evaluates any of them. why/parts.py is the other side.
 *
 * A part is a node of TLC's own tree together with what the names around it stand for. So it means
 * what it means to TLC, in whichever instance it is and whatever the config has replaced.
 */
final class Parts {
    private final Tool tool;
    private final Values values;
    private final List<Part> parts = new ArrayList<>();

    private static final class Part {
        final SemanticNode node;
        final Scope scope;

        Part(SemanticNode node, Scope scope) {
            this.node = node;
            this.scope = scope;
        }
    }

    /** One name, with a value, an operator or a part for its meaning, inside an outer scope. */
    private static final class Scope {
        final Scope outer;
        final SymbolNode name;
        final Object meaning;

        Scope(Scope outer, SymbolNode name, Object meaning) {
            this.outer = outer;
            this.name = name;
            this.meaning = meaning;
        }
    }

    Parts(Tool tool, Values values) {
        this.tool = tool;
        this.values = values;
    }

    /** The body of a definition, for the values of its first parameters. */
    String body(OpDefNode definition, PrimitiveIterator.OfInt words) {
        Scope scope = null;
        for (int at = 0, count = words.nextInt(); at < count; at++) {
            scope = new Scope(scope, definition.getParams()[at], values.read(words));
        }
        return described(definition.getBody(), scope);
    }

    /**
     * The operands of a part, and then the sets of the names that it binds. In the operands, those
     * names have the given values. If it binds none, a value is that of the @ of an EXCEPT.
     */
    String operands(PrimitiveIterator.OfInt words) {
        Part part = parts.get(words.nextInt());
        List<String> found = new ArrayList<>();
        if (part.node instanceof OpApplNode) {
            OpApplNode node = (OpApplNode) part.node;
            List<SymbolNode> names = new ArrayList<>();
            for (FormalParamNode[] group : boundNames(node)) {
                names.addAll(Arrays.asList(group));
            }
            names.add(ToolGlobals.EXCEPT_AT);
            Scope inside = part.scope;
            for (int at = 0, count = words.nextInt(); at < count; at++) {
                inside = new Scope(inside, names.get(at), values.read(words));
            }
            for (SemanticNode operand : node.getArgs()) {
                found.add(described(operand, inside));
            }
            for (int at = 0; at < boundNames(node).length; at++) {
                found.add(described(node.getBdedQuantBounds()[at], part.scope));
            }
        }
        return found.toString();
    }

    /** The body of the definition that a part applies, or the argument that it is a name for. */
    String opened(int number) {
        Part part = parts.get(number);
        OpApplNode node = (OpApplNode) part.node;
        Object meaning = meaning(node.getOperator(), part.scope);
        if (meaning instanceof Part) {
            return described(((Part) meaning).node, ((Part) meaning).scope);
        }
        OpDefNode definition = (OpDefNode) meaning;
        Scope inside = part.scope;
        for (int at = 0; at < node.getArgs().length; at++) {
            inside = new Scope(inside, definition.getParams()[at], argument(node.getArgs()[at], part.scope));
        }
        return described(definition.getBody(), inside);
    }

    /** The number of a part's value; -1 if it has none, as where it reads a variable without one. */
    int value(int number, TLCState before, TLCState after) {
        Part part = parts.get(number);
        IdThread.setCurrentState(before);
        try {
            Context context = context(part.scope, new IdentityHashMap<Scope, Context>());
            return values.number(tool.eval(part.node, context, before, after, EvalControl.Clear, CostModel.DO_NOT_RECORD));
        } catch (RuntimeException | StackOverflowError error) {
            return -1;
        }
    }

    /** TLC keeps the value of an argument in its context, so each evaluation needs a new one. */
    private static Context context(Scope scope, Map<Scope, Context> made) {
        if (scope == null) {
            return Context.Empty;
        }
        if (!made.containsKey(scope)) {
            Object meaning = scope.meaning;
            if (meaning instanceof Part) {
                Part part = (Part) meaning;
                meaning = new LazyValue(part.node, context(part.scope, made), CostModel.DO_NOT_RECORD);
            }
            made.put(scope, context(scope.outer, made).cons(scope.name, meaning));
        }
        return made.get(scope);
    }

    private Object argument(SemanticNode node, Scope scope) {
        return node instanceof OpArgNode ? meaning(((OpArgNode) node).getOp(), scope) : new Part(node, scope);
    }

    private Object meaning(SymbolNode name, Scope scope) {
        for (; scope != null; scope = scope.outer) {
            if (scope.name == name) {
                return scope.meaning;
            }
        }
        Object found = tool.lookup(name, Context.Empty, false);
        boolean isWorkedOut = found instanceof Value && name.getKind() == ASTConstants.UserDefinedOpKind;
        return isWorkedOut && name.getArity() == 0 ? name : found;
    }

    /** A new part, in the fields of Description in why/parts.py. What only gives names is skipped. */
    private String described(SemanticNode node, Scope scope) {
        if (node == null) {
            return "null";
        }
        if (node instanceof LetInNode) {
            return described(((LetInNode) node).getBody(), scope);
        }
        if (node instanceof LabelNode) {
            return described(((LabelNode) node).getBody(), scope);
        }
        if (node instanceof SubstInNode) {
            Scope inside = scope;
            for (Subst each : ((SubstInNode) node).getSubsts()) {
                inside = new Scope(inside, each.getOp(), argument(each.getExpr(), scope));
            }
            return described(((SubstInNode) node).getBody(), inside);
        }
        parts.add(new Part(node, scope));
        String start = "[" + (parts.size() - 1) + "," + place(node) + "," + ((LevelNode) node).getLevel() + ",";
        if (!(node instanceof OpApplNode)) {
            return start + (node instanceof AtNode ? "\"other\"" : "\"literal\"") + "]";
        }
        return start + application((OpApplNode) node, scope) + "]";
    }

    private String application(OpApplNode node, Scope scope) {
        Object meaning = meaning(node.getOperator(), scope);
        int kind = meaning instanceof SymbolNode ? ((SymbolNode) meaning).getKind() : -1;
        String name = quoted(node.getOperator());
        if (kind == ASTConstants.UserDefinedOpKind) {
            OpDefNode definition = (OpDefNode) meaning;
            String group = "[" + names(definition.getParams()) + ",false]";
            return "\"definition\"," + name + ",[" + group + "]," + quoted(definition) + "," + place(definition.getSource());
        }
        if (kind == ASTConstants.BuiltInKind) {
            List<String> groups = new ArrayList<>();
            for (FormalParamNode[] group : boundNames(node)) {
                groups.add("[" + names(group) + "," + node.isBdedQuantATuple()[groups.size()] + "]");
            }
            return "\"builtin\"," + name + "," + groups;
        }
        boolean isVariable = kind == ASTConstants.VariableDeclKind;
        return (meaning instanceof Part ? "\"argument\"," : isVariable ? "\"variable\"," : "\"other\",") + name;
    }

    private static FormalParamNode[][] boundNames(OpApplNode node) {
        FormalParamNode[][] groups = node.getBdedQuantSymbolLists();
        return groups == null ? new FormalParamNode[0][] : groups;
    }

    private static String names(SymbolNode[] symbols) {
        List<String> names = new ArrayList<>();
        for (SymbolNode each : symbols) {
            names.add(quoted(each));
        }
        return names.toString();
    }

    private static String quoted(SymbolNode symbol) {
        return Values.quoted(symbol.getName().toString());
    }

    private static String place(SemanticNode node) {
        Location at = node.getLocation();
        String module = Values.quoted(at.source() == null ? "" : at.source());
        return "[" + module + "," + at.beginLine() + "," + at.beginColumn() + "," + at.endLine() + "," + at.endColumn() + "]";
    }
}
