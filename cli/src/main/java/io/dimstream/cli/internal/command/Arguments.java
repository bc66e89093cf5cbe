package io.dimstream.cli.internal.command;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.dimstream.cli.internal.Failure;
import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.schemas.internal.layout.Column;
import io.dimstream.schemas.internal.layout.Values;
import io.dimstream.schemas.internal.type.BadValueException;
import io.dimstream.streams.internal.decode.KeyReader;
import io.dimstream.streams.internal.decode.RejectedException;
import io.dimstream.streams.internal.definition.Definition;
import io.dimstream.streams.internal.text.Moment;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Keys and instants as the command line gives them. */
final class Arguments {
    static final String KEY = "The business key: its values in order, or as column=value.";

    private Arguments() {}

    static long instant(String option, String text) {
        try {
            return Moment.parseUsual(text, "write it like 2024-01-31T09:30:00Z").instant(ZoneOffset.UTC);
        } catch (BadValueException e) {
            throw Failure.wrongUsage(option + ": " + e.reason());
        }
    }

    /** A key of several columns may also be one argument, with commas. */
    static BusinessKey key(Definition definition, List<String> arguments) {
        List<Column> columns = definition.layout().key();
        List<String> names = columns.stream().map(Column::name).toList();
        List<String> parts = arguments.size() == 1 && columns.size() > 1
                ? List.of(arguments.get(0).split(", ?", -1))
                : arguments;
        Map<String, String> values = new HashMap<>();
        for (int i = 0; i < parts.size() && parts.size() == names.size(); i++) {
            String[] pair = parts.get(i).split("=", 2);
            boolean named = pair.length == 2 && names.contains(pair[0].toLowerCase(Locale.ROOT));
            values.put(named ? pair[0].toLowerCase(Locale.ROOT) : names.get(i), named ? pair[1] : parts.get(i));
        }
        if (values.size() != names.size()) {
            throw Failure.wrongUsage("give one value for each column of the key, as in "
                    + names.stream().map(name -> name + "=VALUE").collect(joining(" ")));
        }
        Values key = new Values(columns.size());
        for (int i = 0; i < columns.size(); i++) {
            try {
                key.set(i, KeyReader.part(columns.get(i), requireNonNull(values.get(names.get(i)))));
            } catch (RejectedException e) {
                throw Failure.wrongUsage("the key's " + names.get(i) + ": " + e.reason());
            }
        }
        return BusinessKey.of(columns, key);
    }
}
