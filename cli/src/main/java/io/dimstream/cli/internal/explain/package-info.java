@NullMarked
package io.dimstream.cli.internal.explain;

import org.jspecify.annotations.NullMarked;
