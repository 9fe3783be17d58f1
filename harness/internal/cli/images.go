package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/session"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/seq"
)

func imagesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "images",
		Short: "List, build and prune the cached guests",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("say list, build or prune") },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "list", Short: "Show the catalogue and what is cached", Args: cobra.NoArgs, RunE: listImages,
	}, buildImagesCommand(), pruneCommand())
	return cmd
}

func megabytes(n int64) string { return fmt.Sprintf("%d MB", (n+500_000)/1_000_000) }

func listImages(cmd *cobra.Command, _ []string) error {
	c, err := session.OpenCache()
	if err != nil {
		return err
	}
	items, err := c.List()
	if err != nil {
		return failed(err)
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Catalogue:")
	for _, spec := range images.Catalogue() {
		fmt.Fprintf(w, "  %s\n", spec.Name())
	}
	fmt.Fprintf(w, "\nCached in %s, the largest first:\n", sanitize.Line(c.Dir()))
	slices.SortStableFunc(items, func(a, b cache.Item) int { return cmp.Compare(b.Bytes, a.Bytes) })
	for _, item := range items {
		used := "unfinished or damaged"
		if item.Whole {
			used = "used " + item.LastUsed.Format(time.DateOnly)
		}
		fmt.Fprintf(w, "  %s\t%s\t%8s\t%s\n", item.Kind, sanitize.Line(item.Label), megabytes(item.Bytes), used)
	}
	fmt.Fprintln(w, "\nRoom taken:")
	for _, kind := range cache.Kinds {
		some := seq.Filter(items, func(item cache.Item) bool { return item.Kind == kind })
		fmt.Fprintf(w, "  %s\t%4d\t%8s\n", kind, len(some), megabytes(cache.Size(some)))
	}
	fmt.Fprintf(w, "  %s in all. Snapshots and builds are kept under %s (SLOWSINCE_CACHE_SIZE).\n",
		megabytes(cache.Size(items)), megabytes(c.Limit()))
	return failed(w.Flush())
}

func buildImagesCommand() *cobra.Command {
	var file planFlags
	var refresh bool
	cmd := &cobra.Command{
		Use:   "build [RELEASE...]",
		Short: "Build the images of a matrix file, or those named, ahead of a run",
		Example: `  slowsince images build -f examples/debian.yaml
  slowsince images build debian/trixie --refresh`,
		RunE: func(cmd *cobra.Command, names []string) error {
			p, err := planOfImages(cmd.Context(), names), error(nil)
			if p == nil || len(names) == 0 || cmd.Flags().Changed("file") {
				if p, err = file.load(cmd); err != nil {
					return err
				}
			}
			for _, name := range names {
				if p.ReleaseIndex(name) < 0 {
					return fmt.Errorf("%s has no release %q; it has %s", file.file, name,
						strings.Join(p.ReleaseNames(), ", "))
				}
			}
			return buildImages(cmd, p, names, refresh)
		},
	}
	file.add(cmd)
	cmd.Flags().BoolVar(&refresh, "refresh", false, "build them even if they are cached")
	return cmd
}

// planOfImages returns a plan of those images, or nil unless each name is an image's.
func planOfImages(ctx context.Context, names []string) *plan.Plan {
	p := &plan.Plan{Workloads: []plan.Workload{{}}}
	for _, name := range names {
		spec, err := matrix.ImageNamed(ctx, name)
		if err != nil {
			return nil
		}
		p.Releases = append(p.Releases, plan.Release{Name: name, Image: spec})
	}
	return p
}

func buildImages(cmd *cobra.Command, p *plan.Plan, names []string, refresh bool) error {
	s, err := openSession(cmd, p, session.Options{Refresh: refresh})
	if err != nil {
		return err
	}
	defer s.Close()
	seen := map[string]bool{}
	units := slices.DeleteFunc(p.Units(), func(u plan.Unit) bool {
		key := plan.Digest(p.Recipe(u).Image)
		skip := seen[key] || len(names) > 0 && !slices.Contains(names, u.Release)
		seen[key] = seen[key] || !skip
		return skip
	})
	var errs []error
	s.BuildImages(cmd.Context(), units, func(u plan.Unit, digest string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", u.Release, err))
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: ready, digest %.12s\n", sanitize.Line(u.Release), digest)
		}
	})
	return failed(errors.Join(errs...))
}

func pruneCommand() *cobra.Command {
	var all bool
	var days uint
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete snapshots, and images that have not been used lately",
		Long: `Delete all snapshots, whatever is unfinished or damaged, and the images, builds and
downloads that have not been used lately. What a run is using is left alone.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := session.OpenCache()
			if err != nil {
				return err
			}
			const century = 36500 // days; more would overflow
			if all {
				days = 0
			}
			freed, inUse, err := c.Prune(time.Duration(min(days, century)) * 24 * time.Hour)
			for _, item := range inUse {
				fmt.Fprintf(cmd.OutOrStdout(), "In use, so kept: %s\n", sanitize.Line(item.Label))
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Freed %s.\n", megabytes(freed))
			return failed(err)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "delete every image, build and download too")
	cmd.Flags().UintVar(&days, "keep-days", 30, "keep images, builds and downloads used in the last `N` days")
	return cmd
}
