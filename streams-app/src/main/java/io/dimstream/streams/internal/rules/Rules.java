package io.dimstream.streams.internal.rules;

import io.dimstream.schemas.internal.layout.Column;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A dimension's sources and options, with the place of each attribute in a row worked out once. */
public final class Rules {
    /** A set of sources is the bits of one long. */
    public static final int MAX_SOURCES = Long.SIZE;

    static final int NONE = -1;

    /**
     * Where an attribute goes in a row.
     *
     * @param own the column of the value that differs from row to row
     * @param shared the column of the value that all of a key's rows share
     */
    record Slot(Attribute attribute, int source, int own, int previous, int shared) {}

    private final List<SourceRules> sources;
    private final HistoryOptions options;
    private final List<Column> columns = new ArrayList<>();
    final Slot[] slots;
    final int[] firstSlots;
    final int[] slotsByColumn;
    final long requiredSources;
    final boolean sharesValues;
    final int isDeleted;
    final int recordSource;
    final int changedDate;

    public Rules(List<SourceRules> sources, HistoryOptions options) {
        this.sources = List.copyOf(sources);
        this.options = options;
        List<Slot> placed = new ArrayList<>();
        firstSlots = new int[sources.size()];
        List<Integer> owners = new ArrayList<>();
        long required = 0;
        for (int source = 0; source < sources.size(); source++) {
            firstSlots[source] = placed.size();
            required |= sources.get(source).required() ? 1L << source : 0;
            for (Attribute attribute : sources.get(source).attributes()) {
                placed.add(place(attribute, source));
                owners.addAll(Collections.nCopies(columns.size() - owners.size(), placed.size() - 1));
            }
        }
        slots = placed.toArray(Slot[]::new);
        slotsByColumn = owners.stream().mapToInt(Integer::intValue).toArray();
        requiredSources = required;
        sharesValues = placed.stream().anyMatch(slot -> slot.shared() != NONE);
        isDeleted = options.deletedRows() ? add(Column.IS_DELETED) : NONE;
        recordSource = options.lineage() ? add(Column.RECORD_SOURCE) : NONE;
        changedDate = options.lineage() ? add(Column.CHANGED_DATE_TS) : NONE;
    }

    public List<SourceRules> sources() {
        return sources;
    }

    /** Whether a change can alter rows that ended before its instant. */
    public boolean sharesValues() {
        return sharesValues;
    }

    public HistoryOptions options() {
        return options;
    }

    /** The columns of a {@code Version}. */
    public List<Column> columns() {
        return Collections.unmodifiableList(columns);
    }

    /** How many of the columns are attributes. */
    public int attributeColumns() {
        return slotsByColumn.length;
    }

    int width() {
        return columns.size();
    }

    private Slot place(Attribute attribute, int source) {
        int column = add(new Column(attribute.name(), attribute.type()));
        int previous = attribute.previous() == null ? NONE : add(new Column(attribute.previous(), attribute.type()));
        int current = attribute.current() == null ? NONE : add(new Column(attribute.current(), attribute.type()));
        return switch (attribute.kind()) {
            case TYPE_0, TYPE_1 -> new Slot(attribute, source, NONE, NONE, column);
            case TYPE_2, UNTRACKED -> new Slot(attribute, source, column, previous, current);
        };
    }

    private int add(Column column) {
        columns.add(column);
        return columns.size() - 1;
    }
}
