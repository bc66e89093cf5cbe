@NullMarked
package io.dimstream.connect.internal.sql;

import org.jspecify.annotations.NullMarked;
