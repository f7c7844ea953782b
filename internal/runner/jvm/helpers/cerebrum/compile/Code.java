package cerebrum.compile;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntUnaryOperator;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.MultiANewArrayInsnNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/** The instructions of a method, in a form that can be compared with another version's. */
final class Code {
    private record Instruction(int opcode, Object operands, List<LabelNode> targets, int line) {
        boolean isLike(Instruction other) {
            return opcode == other.opcode && operands.equals(other.operands);
        }
    }

    private final List<Instruction> instructions = new ArrayList<>();
    private final Map<LabelNode, Integer> places = new HashMap<>();
    private final List<TryCatchBlockNode> handlers;

    Code(MethodNode method) {
        handlers = method.tryCatchBlocks;
        int line = 0;
        for (AbstractInsnNode at : method.instructions) {
            if (at instanceof LabelNode label) {
                places.put(label, instructions.size());
            } else if (at instanceof LineNumberNode number) {
                line = number.line;
            } else if (at.getOpcode() >= 0) {
                instructions.add(new Instruction(at.getOpcode(), operands(at), targets(at), line));
            }
        }
    }

    List<Integer> lines() {
        return instructions.stream().map(Instruction::line).toList();
    }

    /** Gives the lines of which one must run before the other version can behave otherwise. There are none if it is the same. */
    Set<Integer> linesThatDiffer(Code other) {
        int size = instructions.size();
        int growth = other.instructions.size() - size;
        int start = 0;
        while (start < size + Math.min(growth, 0) && instructions.get(start).isLike(other.instructions.get(start))) {
            start++;
        }
        int end = size;
        while (end > start && end + growth > start && instructions.get(end - 1).isLike(other.instructions.get(end - 1 + growth))) {
            end--;
        }
        // What is only inserted runs in place of the next instruction.
        int stop = end == start && growth != 0 ? end + 1 : end;
        int first = start;
        IntUnaryOperator moved = at -> at <= first ? at : at >= stop ? at + growth : -1;
        if (stop > size || !handlersMatch(other, moved)) {
            return new TreeSet<>(lines());
        }
        Set<Integer> lines = new TreeSet<>(lines().subList(start, stop));
        for (int at = 0; at < size; at++) {
            if ((at < start || at >= stop) && !jumpsAlike(instructions.get(at), other, other.instructions.get(at < start ? at : at + growth), moved)) {
                lines.add(instructions.get(at).line);
            }
        }
        return lines;
    }

    /** A jump into the part that differs is no difference itself, since that part then runs. */
    private boolean jumpsAlike(Instruction jump, Code other, Instruction twin, IntUnaryOperator moved) {
        for (int i = 0; i < jump.targets.size(); i++) {
            int target = moved.applyAsInt(places.get(jump.targets.get(i)));
            if (target >= 0 && target != other.places.get(twin.targets.get(i))) {
                return false;
            }
        }
        return true;
    }

    private boolean handlersMatch(Code other, IntUnaryOperator moved) {
        return handlerTable(moved).equals(other.handlerTable(at -> at));
    }

    private List<List<Object>> handlerTable(IntUnaryOperator moved) {
        return handlers.stream().map(h -> Arrays.<Object>asList(
            h.type, moved.applyAsInt(places.get(h.start)), moved.applyAsInt(places.get(h.end)), moved.applyAsInt(places.get(h.handler)))).toList();
    }

    private static List<LabelNode> targets(AbstractInsnNode at) {
        List<LabelNode> all = new ArrayList<>();
        if (at instanceof JumpInsnNode jump) {
            all.add(jump.label);
        } else if (at instanceof TableSwitchInsnNode table) {
            all.add(table.dflt);
            all.addAll(table.labels);
        } else if (at instanceof LookupSwitchInsnNode lookup) {
            all.add(lookup.dflt);
            all.addAll(lookup.labels);
        }
        return all;
    }

    private static Object operands(AbstractInsnNode at) {
        if (at instanceof VarInsnNode n) {
            return n.var;
        } else if (at instanceof MethodInsnNode n) {
            return List.of(n.owner, n.name, n.desc);
        } else if (at instanceof FieldInsnNode n) {
            return List.of(n.owner, n.name, n.desc);
        } else if (at instanceof LdcInsnNode n) {
            return n.cst;
        } else if (at instanceof TypeInsnNode n) {
            return n.desc;
        } else if (at instanceof IntInsnNode n) {
            return n.operand;
        } else if (at instanceof IincInsnNode n) {
            return List.of(n.var, n.incr);
        } else if (at instanceof InvokeDynamicInsnNode n) {
            return List.of(n.name, n.desc, n.bsm, List.of(n.bsmArgs));
        } else if (at instanceof TableSwitchInsnNode n) {
            return List.of(n.min, n.max);
        } else if (at instanceof LookupSwitchInsnNode n) {
            return n.keys;
        } else if (at instanceof MultiANewArrayInsnNode n) {
            return List.of(n.desc, n.dims);
        }
        return List.of();
    }
}
