package io.dimstream.schemas.internal.layout;

import java.util.List;

/**
 * A user's fact table, by the names of its columns.
 *
 * @param key one column for each of the dimension's key columns
 */
public record Facts(TableName table, List<String> key, String time, String reference) {}
